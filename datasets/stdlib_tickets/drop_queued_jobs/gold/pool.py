from concurrent.futures import ThreadPoolExecutor

POOL = ThreadPoolExecutor(max_workers=4)


def stop() -> None:
    # source: https://pydoc.invalid/concurrent.futures.Executor.shutdown
    POOL.shutdown(wait=True, cancel_futures=True)
