from concurrent.futures import ThreadPoolExecutor

POOL = ThreadPoolExecutor(max_workers=4)


def stop() -> None:
    POOL.shutdown(wait=True)
