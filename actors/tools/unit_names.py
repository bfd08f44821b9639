"""Units as people write them, by their names in pint. It is quick, where loading pint is not."""

import re

from actors.common.text.numbers import with_digits

_SPELLINGS = {
    "degC": "c|°c|celsius|centigrade",
    "degF": "f|°f|fahrenheit",
    "kelvin": "kelvin",
    "mm": "mm|millimet(?:er|re)",
    "cm": "cm|centimet(?:er|re)",
    "m": "m|met(?:er|re)",
    "km": "km|kilomet(?:er|re)",
    "inch": 'in|inch|inches|"',
    "foot": "ft|foot|feet|'",
    "yard": "yd|yard",
    "mile": "mi|mile",
    "nautical_mile": "nautical mile",
    "mg": "mg|milligram",
    "g": "g|gram|gramme",
    "kg": "kg|kilo|kilogram",
    "tonne": "tonne|metric ton",
    "ounce": "oz|ounce",
    "pound": "lb|pound",
    "stone": "st|stone",
    "ml": "ml|millilit(?:er|re)",
    "cl": "cl",
    "dl": "dl",
    "liter": "l|lit(?:er|re)",
    "teaspoon": "tsp|teaspoon",
    "tablespoon": "tbsp|tablespoon",
    "fluid_ounce": "fl ?oz|fluid ounce",
    "cup": "cup",
    "pint": "pint",
    "quart": "quart",
    "gallon": "gal|gallon",
    "imperial_pint": "(?:imperial|uk) pint",
    "imperial_gallon": "(?:imperial|uk) gallon",
    "km/hour": "kph|kmh|km/h",
    "mile/hour": "mph|miles per hour",
    "m/s": "m/s",
    "knot": "knot",
    "m**2": "m2|m²|sqm|square met(?:er|re)",
    "foot**2": "sq ?ft|square f(?:oo|ee)t",
    "acre": "acre",
    "hectare": "ha|hectare",
    "second": "sec|second",
    "minute": "min|minute",
    "hour": "hr|hour",
    "day": "day",
    "week": "week",
    "year": "year",
    "bit": "bit",
    "byte": "byte",
    **{
        f"{letter}B": f"{letter.lower()}b|{name}byte"
        for letter, name in zip("kMGT", ("kilo", "mega", "giga", "tera"), strict=True)
    },
    **{f"{letter}iB": f"{letter.lower()}ib" for letter in "KMGT"},
    "Mbit/s": "mbps|mbit/s",
    "MB/s": "mb/s",
    "bar": "bar",
    "psi": "psi",
    "kPa": "kpa",
    "kW": "kw|kilowatt",
    "watt": "watt",
    "horsepower": "hp|horsepower",
    "kWh": "kwh",
    "kJ": "kj|kilojoule",
    "kcal": "kcal",
}
_AMOUNT = r"-?\d{1,15}(?:\.\d{1,15})?(?:/[1-9]\d?)?"


def unit_named(said: str) -> str | None:
    said = re.sub(r"^degrees? ", "", said.lower().strip())
    return next((name for name, spellings in _SPELLINGS.items() if re.fullmatch(f"(?:{spellings})s?", said)), None)


def _number(text: str) -> float:
    top, _, bottom = text.partition("/")
    return float(top) / int(bottom or 1)


def quantity_in(said: str, *, any_unit: bool = False) -> list[tuple[float, str]] | None:
    """Amounts and their units, which add up, as in "5 ft 10 in"."""
    said = re.sub(r"(?<=\d),(?=\d{3}\b)", "", with_digits(said.strip()).replace("’", "'"))
    said = re.sub(r"(?i)^half an? ", "0.5 ", re.sub(r"(?i)^an? ", "1 ", said))
    said = re.sub(r"(?i)((?:'|foot|feet|ft) ?\d\d?)$", r"\1 in", said)
    said = re.sub(r"(?i)(\d ?(?:stone|st) \d\d?)$", r"\1 lb", re.sub(r"(?i)(?<=\d) and a half", ".5", said))
    found = re.fullmatch(rf"({_AMOUNT}) ?(\D+?2?)(?: ?(?:and )?({_AMOUNT}) ?(\D+))?", said)
    if not found:
        return None
    pairs = [(found[at], found[at + 1].strip()) for at in (1, 3) if found[at]]
    parts = [(_number(amount), unit_named(unit) or (unit if any_unit else "")) for amount, unit in pairs]
    return parts if all(unit for _, unit in parts) else None
