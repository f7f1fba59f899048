import zipfile


def bundle(archive: str, files: list[str]) -> None:
    # source: https://pydoc.invalid/zipfile.ZipFile
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as output:
        for file in files:
            output.write(file)
