from tests.accounts.conftest import browse  # noqa: F401
from tests.knowledge.test_access import pay, payroll  # noqa: F401
