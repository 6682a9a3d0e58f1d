"""What goes differently when each worker imports the script again, instead of inheriting its state."""

import re

from devlint.fixes.doubts.running import FindModule, Running, local_imports, on_import, with_callees
from devlint.fixes.text.document import Document
from devlint.fixes.text.names import bound_by, mentions

_HAS_EFFECT = re.compile(
    r"\b(?:rmtree|os\.(?:remove|rename|replace|chdir|system)|shutil\.(?:move|copy\w*)|subprocess\.\w+"
    r"|wandb\.init|SummaryWriter|FileHandler|start_http_server|requests\.(?:post|put|delete))\("
    r"|\.(?:unlink|rmdir|write_text|write_bytes|save\w*|dump|to_csv|listen|backward|fit)\("
    r"|(?<![\w.])input\(|\bstdin\b"
)
_OPENS_TO_WRITE = re.compile(r"""(?:\bopen\(.*,|\.open\(|\b(?:file)?mode\s*=)\s*["'][wax][bt+]*["']""")
_MAKES_FOLDER = re.compile(r"\b(?:mkdir|makedirs)\((?!.*exist_ok)")
_VARIES = re.compile(
    r"\b(?:time|time_ns|perf_counter|now|utcnow|today|uuid[14]|mk[ds]temp|\w*Temporary\w+|getpid|urandom"
    r"|token_\w+|rand[a-z]*|random\.(?!seed)\w+|time\.strftime|Manager)\("
)
_RANDOM_WEIGHTS = re.compile(r"\bnn\.(?:Linear|Conv\w+|Embedding|LSTM|GRU|Transformer\w*)\(")
_LOADS_WEIGHTS = re.compile(r"\b(?:load_state_dict|manual_seed)\(")


def spawn_doubt(script: Document, find_module: FindModule) -> str | None:
    documents = [script, *local_imports(on_import(script), find_module)]
    imported = [each for document in documents for each in on_import(document)]
    repeated = with_callees(imported, documents)
    path = script.source.path
    if effect := next(filter(_has_effect, repeated), None):
        return f"{effect.seen_from(path)} is outside the main guard, so each worker would run it again"
    has_known_weights = any(_LOADS_WEIGHTS.search(each.code) for each in repeated)
    for each in imported:
        if each.statement.keyword or "(" not in each.code or "=" not in each.code:
            continue
        made_by = " ".join(part.code for part in with_callees([each], documents))
        if _VARIES.search(made_by) or (_RANDOM_WEIGHTS.search(made_by) and not has_known_weights):
            for name in sorted(bound_by(*each)):
                if any(_is_used_in_a_function(document, name) for document in documents):
                    return f"each worker would make its own `{name}` at {each.seen_from(path)}"
    return None


def _has_effect(each: Running) -> bool:
    if each.statement.keyword == "def":
        return False
    if _MAKES_FOLDER.search(each.code):  # It fails the second time, unless it is under a test.
        return each.statement.parent is None
    return bool(_HAS_EFFECT.search(each.code) or ("(" in each.code and _OPENS_TO_WRITE.search(each.text)))


def _is_used_in_a_function(document: Document, name: str) -> bool:
    attributes = (found.start() for found in re.finditer(rf"\.{re.escape(name)}\b", document.masked))
    return any(document.statement_at(at).scope for at in (*mentions(document, name), *attributes))
