"""The one error that bad input raises."""


class InputError(ValueError):
    """Input that cannot be evaluated. The message gives the place, the cause and the remedy."""


def refusal(where: str, cause: str, remedy: str) -> InputError:
    return InputError(f"{where}: {cause}. {remedy}.")
