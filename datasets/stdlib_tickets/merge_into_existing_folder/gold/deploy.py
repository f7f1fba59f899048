import shutil


def deploy(site: str, target: str) -> None:
    # source: https://pydoc.invalid/shutil.copytree
    shutil.copytree(site, target, dirs_exist_ok=True)
