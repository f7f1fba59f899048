import shutil


def deploy(site: str, target: str) -> None:
    shutil.copytree(site, target)
