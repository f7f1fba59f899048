import zipfile


def bundle(archive: str, files: list[str]) -> None:
    with zipfile.ZipFile(archive, "w") as output:
        for file in files:
            output.write(file)
