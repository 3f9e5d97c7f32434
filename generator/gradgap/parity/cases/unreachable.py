"""Why a gradient function has no case."""

WITHOUT_CASES: dict[str, str] = {}
