"""Read and build a `.zip` or `.skill` archive in memory."""

import os
import stat
import struct
import zlib
from collections.abc import Iterable
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from skill_standardization import data
from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_base_name, is_under, list_ancestors, normalize_path
from skill_standardization.core.read_errors import NOT_REGULAR, ReadError, check_size
from skill_standardization.filesystem.memory import MemoryFile, MemoryFileSystem

ARCHIVE_COMMENT = b"skillstd pack"
"""Ends every archive that `build_archive` returns."""
_UNIX_SYSTEM_ID = 3
_APPLE_DOUBLE_MAGIC = b"\x00\x05\x16\x07"
_ZIP_ERRORS = BadZipFile, zlib.error, struct.error, OverflowError, EOFError, ValueError, NotImplementedError, OSError


def read_archive(path: str, display_path: str) -> MemoryFileSystem:
    size_error = check_size(os.path.getsize(path), "archive-bytes") if os.path.isfile(path) else NOT_REGULAR
    members = size_error or read_members(path)
    if isinstance(members, ReadError):
        raise UsageError(members.describe(display_path))
    members = {name: member for name, member in members.items() if not _is_macos_metadata(name, member.content)}
    files = MemoryFileSystem(os.path.splitext(os.path.basename(path))[0], members)
    files.is_archive = True
    return files


def _is_macos_metadata(name: str, content: bytes | ReadError) -> bool:
    # The content is tested too, so that a script cannot hide behind a `._` name.
    has_magic = isinstance(content, bytes) and content.startswith(_APPLE_DOUBLE_MAGIC)
    return has_magic and get_base_name(name).startswith("._")


def read_members(file: str | BytesIO) -> dict[str, MemoryFile] | ReadError:
    try:
        with ZipFile(file, metadata_encoding="utf-8") as archive:
            infos = _validate_members(archive.infolist())
            if isinstance(infos, Message):
                return ReadError(infos)
            return {name: _read_member(archive, info) for name, info in infos.items()}
    except UnicodeDecodeError:
        return ReadError(Message("contains file names that are not UTF-8"))
    except _ZIP_ERRORS as zip_error:
        return ReadError(Message("is not a valid zip archive: {detail}", detail=str(zip_error)))


def _validate_members(infos: list[ZipInfo]) -> dict[str, ZipInfo] | Message:
    """Return the files among `infos` by normalized name, or the reason to reject the archive."""
    if len(infos) > (limit := data.get_limit("archive-files")):
        return Message("exceeds the limit of {limit:,} files in an archive", limit=limit)
    if sum(info.file_size for info in infos) > (limit := data.get_limit("archive-bytes")):
        return Message("exceeds the limit of {limit:,} uncompressed bytes in an archive", limit=limit)
    index: dict[str, ZipInfo] = {}
    for info in infos:
        raw_name = info.filename.replace("\\", "/")
        name = normalize_path(raw_name)
        if raw_name.startswith("/") or not is_under(name, "") or ":" in name.partition("/")[0]:
            return Message("contains {name}, which is outside the archive's root", name=format_code(info.filename))
        if ".." in raw_name.split("/"):  # some programs resolve `..`, and others drop it
            return Message("contains {name}, whose `..` makes the path ambiguous", name=format_code(info.filename))
        if name.count("/") > (limit := data.get_limit("folder-depth")):
            return Message("exceeds the limit of {limit} directory levels", limit=limit)
        if name in index:  # programs differ on which duplicate they extract
            return Message("contains {name} twice", name=format_code(name))
        if name and not raw_name.endswith("/"):
            index[name] = info
    if conflict := next((parent for name in index for parent in list_ancestors(name)[1:] if parent in index), None):
        return Message("contains {name} as both a file and a directory", name=format_code(conflict))
    return index


def _read_member(archive: ZipFile, info: ZipInfo) -> MemoryFile:
    mode = info.external_attr >> 16 if info.create_system == _UNIX_SYSTEM_ID else 0
    content: bytes | ReadError
    if info.flag_bits & 1:
        content = ReadError(Message("is encrypted"))
    elif info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # other methods decompress without a size bound
        content = ReadError(Message("is compressed by a method other than deflate"))
    elif size_error := check_size(info.file_size):
        content = size_error
    else:
        with archive.open(info) as file:
            content = file.read(info.file_size + 1)
    # If the archive records no mode, there is no evidence that the executable bit is missing.
    return MemoryFile(content, "link" if stat.S_ISLNK(mode) else "file", not mode or bool(mode & stat.S_IXUSR))


def build_archive(files: Iterable[tuple[str, bytes, bool]]) -> bytes:
    """Return a zip of `files`, each a name, a content and an executable bit. The bytes depend on nothing else.

    The files are not compressed, since the output of deflate differs between implementations of zlib.
    """
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.comment = ARCHIVE_COMMENT
        for name, content, is_executable in sorted(files):
            info = ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            info.create_system = _UNIX_SYSTEM_ID
            info.external_attr = (stat.S_IFREG | (0o755 if is_executable else 0o644)) << 16
            archive.writestr(info, content)
    return buffer.getvalue()
