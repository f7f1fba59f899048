import glob


def settings_files(project: str) -> list[str]:
    # source: https://pydoc.invalid/glob.glob
    return glob.glob("**/*.toml", root_dir=project, recursive=True, include_hidden=True)
