"""Loading PyTorch for a command that only asks a model."""

import sys
from importlib import import_module


def load_torch_for_inference() -> None:
    """Without the shape rules that only its compiler needs, which take a third of its loading time."""

    def is_deferred(importer: str | None, module: str, names: tuple[str, ...] | None) -> bool:
        return (importer, names) == ("torch", ("_meta_registrations",))

    mode, chosen = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(is_deferred)
    sys.set_lazy_imports("all")
    try:
        import_module("torch")
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(chosen)
