"""A project in which imports and folders disagree about what belongs together."""

BILLING = ["invoice", "tax", "ledger", "refund"]
SHIPPING = ["parcel", "route", "courier", "label"]


def coupled_modules(names, folder="shop"):
    """Modules that all call each other."""
    package, files = folder.replace("/", "."), {}
    for name in names:
        others = [other for other in names if other != name]
        imports = "".join(f"from {package}.{other} import {other}\n" for other in others)
        calls = "".join(f"    {other}(order)\n" for other in others)
        files[f"{folder}/{name}.py"] = f"{imports}\n\ndef {name}(order):\n{calls}"
    return files


def caller_of(name, function="use"):
    return f"from shop.{name} import {name}\n\n\ndef {function}():\n    {name}(1)\n"


SHOP = {
    **coupled_modules(BILLING),
    **coupled_modules(SHIPPING),
    "tests/test_tax.py": caller_of("tax", "test_tax"),
    "tests/test_route.py": caller_of("route", "test_route"),
}
