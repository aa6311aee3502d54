from pathlib import Path


def pytest_collection_modifyitems(config, items):
    """Each test here runs once: in the server profile if it needs that one's servers."""

    def belongs(item):
        if Path(__file__).parent not in item.path.parents:
            return True
        return ("services" in item.fixturenames) == (config.option.profile == "server")

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)
