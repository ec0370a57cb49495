"""Adds window sizes to a data set, from its records."""

import shutil
from collections.abc import Callable, Sequence

from alarmbench.atomic import staged_folder
from alarmbench.datasets.assembly import with_methods
from alarmbench.datasets.bundle import (
    Bundle,
    checksum,
    files_of,
    require_records,
    unreadable_as_refusal,
    write_manifest,
)
from alarmbench.datasets.windowing.signals import with_windows
from alarmbench.model.dataset import size_name


def add_windows(bundle: Bundle, windows: Sequence[int], progress: Callable[[float], None]) -> Bundle:
    """No file that the manifest names is touched, and the manifest changes last."""
    for window in dict.fromkeys(windows):
        manifest, home = bundle.manifest, f"windows/{size_name(window)}"
        if size_name(window) in manifest.sizes:
            continue
        require_records(bundle.folder, manifest.signals.values())
        signals = {}
        with (
            unreadable_as_refusal(bundle.folder),
            staged_folder(bundle.folder / home, replaces=True) as staging,
        ):
            for name, signal in manifest.signals.items():
                signals[name] = with_windows(bundle.folder, staging, name, signal, window)
                progress(1 / len(manifest.signals) / len(windows))
            for path in (staging / home).iterdir():
                path.rename(staging / path.name)
            shutil.rmtree(staging / "windows")
        added = {
            name: checksum(bundle.folder / name)
            for name in files_of(signals)
            if name not in manifest.checksums
        }
        manifest = manifest.model_copy(
            update={"signals": signals, "preprocessing": with_methods(manifest.preprocessing, signals)}
        )
        bundle = Bundle(bundle.folder, write_manifest(bundle.folder, manifest, manifest.checksums | added))
    return bundle
