"""Our matrix products are small. Thread pools only slow them, fight other processes for cores, and vary the sums."""

from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def one_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run the function with BLAS on one thread, and put the caller's setting back afterwards."""

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _controller().limit(limits=1):
            return function(*args, **kwargs)

    return limited
