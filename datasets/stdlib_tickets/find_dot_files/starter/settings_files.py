import glob


def settings_files(project: str) -> list[str]:
    return glob.glob("**/*.toml", root_dir=project, recursive=True)
