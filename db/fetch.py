"""Downloading the public PMechDB steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

lazy import pooch

from ..curate.errors import InvalidError, NotFoundError
from ..curate.formats.read import read_file
from ..curate.record import Record
from ..curate.vocabulary import Split
from .versions.snapshot import file_hash


def retrieve(place: str, name: str, sha256: str, target: Path) -> Path:
    """A verified file. From an address it is saved as `target`, and in a folder it is left where it is."""
    if "://" not in place:
        if not (path := Path(place) / name).is_file():
            raise NotFoundError(f"There is no {path}, so nothing was imported: copy the published file there.")
        if file_hash(path) != sha256:
            raise InvalidError(f"{path} is not the published file, so nothing was imported: fetch it again.")
        return path
    url = f"{place.rstrip('/')}/{name}"
    pooch.get_logger().setLevel("ERROR")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent))
    except OSError:  # requests' errors among them
        raise NotFoundError(f"Cannot download {url}, so nothing was imported: check the connection.") from None
    except ValueError:
        raise InvalidError(f"{url} is not the published file, so nothing was imported: try again.") from None


@dataclass(frozen=True)
class Dataset:
    name: str
    url: str
    files: dict[Split, str]  # the SHA-256 of `<split>.txt`
    credit: str
    licence: str
    terms: str

    def download(self, folder: Path, mirror: str | None = None) -> dict[str, Callable[[], Iterator[Record]]]:
        """A reader for each file by name, once all have been verified. A mirror is an address or a folder."""
        paths = {split: self._retrieve(split, folder, mirror) for split in self.files}
        return {path.name: partial(self._records, path, split) for split, path in paths.items()}

    def _retrieve(self, split: Split, folder: Path, mirror: str | None) -> Path:
        return retrieve(mirror or self.url, f"{split}.txt", self.files[split], folder / f"{self.name}-{split}.txt")

    def _records(self, path: Path, split: Split) -> Iterator[Record]:
        about = {"origin": self.credit, "licence": self.licence}
        return (replace(record, split=split, metadata=about) for record in read_file(path))


DATASETS = {
    "pmechdb": Dataset(
        name="pmechdb",
        url="https://raw.githubusercontent.com/rjmille3/ArrowFinder/39c5f5a5f590ece76e74c673da1c9a79b302ed28"
        "/data/mc_train_fold0/raw/",
        files={
            Split.TRAIN: "dcc58bc64ebaf956c0b750cf9fc128a2a0ddb69cfed98291a324626a97cee886",
            Split.VAL: "ae86faff050f644cbdc718d725700f2725e41df2b59fc96a8492470756de757e",
            Split.TEST: "2cd8fb6d280f372e6c1bbd97ae856d0e75657817b6023dcc4762469a89017dbf",
        },
        credit="PMechDB, Baldi and Van Vranken groups, UC Irvine",
        licence="CC BY-NC-ND 4.0",
        terms="Give credit, make no commercial use, and share no changed copies: "
        "https://deeprxn.ics.uci.edu/pmechdb/download",
    )
}
