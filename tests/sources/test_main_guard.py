import pytest

from devlint.sources.text.main_guard import MainTest, main_test_of


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("__name__ == '__main__'", MainTest.GUARD),
        ('(\n    "__main__" == __name__\n)', MainTest.GUARD),
        ("__name__ in ('__main__', 'app')", MainTest.GUARD),
        ("ready and __name__ == '__main__'", MainTest.NARROWED),
        ("ready or __name__ == '__main__'", MainTest.OTHER),
        ("__name__ != '__main__'", MainTest.OTHER),
        ("not __name__ == '__main__'", MainTest.OTHER),
        ("__name__ == 'app'", MainTest.NONE),
        ("cls.__name__ == '__main__'", MainTest.NONE),
        ("__name__ == ", MainTest.NONE),
    ],
)
def test_conditions(condition, expected):
    assert main_test_of(f"if {condition}:") is expected
