"""More of the invented shop behind the course: its product titles, and orders that end in three ways."""

import numpy as np
from numpy.typing import NDArray

from mercer_checks.datasets import Labels, Points

__all__ = ["outcomes", "titles"]

# Each department has eight titles in English, then six in Bengali and six in Russian.
_TITLES = {
    "tea": """Green tea, loose leaf | Black tea bags | Jasmine green tea | Assam black tea leaves
        | Lemon ginger tea bags | Loose leaf oolong tea | Masala tea blend | Mint green tea bags
        | সবুজ চা পাতা | কালো চা পাতা | সিলেটের চা পাতা | মসলা চা পাতা | লেবু সবুজ চা | আদা মসলা চা
        | Зелёный чай листовой | Чёрный чай в пакетиках | Чай зелёный с жасмином | Чёрный листовой чай
        | Травяной чай в пакетиках | Чай чёрный с лимоном""",
    "phones": """Black phone case | Fast phone charger | Smartphone, 128 GB | Phone screen guard | Wireless charger pad
        | Leather phone cover | USB charger cable | Green smartphone case
        | মোবাইল ফোনের কভার | মোবাইল চার্জার | কালো মোবাইল ফোন | স্মার্টফোনের চার্জার | ফোনের চামড়ার কভার
        | নতুন স্মার্টফোন
        | Чехол для телефона | Зарядка для телефона | Смартфон чёрный | Чехол для смартфона
        | Мобильный телефон | Быстрая зарядка USB""",
    "clothes": """Cotton shirt, blue | Black cotton T-shirt | Linen shirt for men | Green silk sari
        | Cotton summer dress | Silk evening dress | Striped polo shirt | Printed cotton sari
        | সুতির শাড়ি | সবুজ জামদানি শাড়ি | সুতির পাঞ্জাবি | কালো সুতির শার্ট | সিল্কের শাড়ি | ছেলেদের পাঞ্জাবি
        | Рубашка из хлопка | Платье летнее | Мужская рубашка | Чёрное платье из шёлка | Футболка из хлопка
        | Зелёная льняная рубашка""",
}
_SHARES = {"kept": 0.85, "returned": 0.10, "fraud": 0.05}
_COLUMNS, _SHIFT = 10, 2.0


def titles() -> tuple[list[str], NDArray[np.str_]]:
    """Sixty product titles in English, Bengali and Russian, and the department of each: tea, phones or clothes."""
    rows = [(title.strip(), department) for department, text in _TITLES.items() for title in text.split("|")]
    return [title for title, _ in rows], np.array([department for _, department in rows])


def outcomes(n: int = 600, seed: int = 3) -> tuple[Points, Labels]:
    """Orders as rows of ten measurements, and how each ended: 0 kept (85%), 1 returned (10%), 2 fraud (5%).

    The first column tells of returns and the second of fraud. The others are noise. Their units differ.
    """
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([0, 1, 2], [round(share * n) for share in _SHARES.values()]))
    X = rng.normal(size=(len(y), _COLUMNS))
    X[:, :2] += _SHIFT * (y[:, None] == [1, 2])
    return X * np.geomspace(0.1, 100, _COLUMNS), y
