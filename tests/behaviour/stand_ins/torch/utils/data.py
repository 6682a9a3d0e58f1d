import multiprocessing


class Dataset:
    pass


class DataLoader:
    def __init__(self, dataset, num_workers, multiprocessing_context=None):
        self._dataset, self._workers = dataset, num_workers
        self._context = multiprocessing.get_context(multiprocessing_context)

    def __iter__(self):
        with self._context.Pool(self._workers) as pool:
            return iter(pool.map(self._dataset.__getitem__, range(len(self._dataset))))
