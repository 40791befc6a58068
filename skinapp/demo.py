def start_demo() -> None:
    raise NotImplementedError
