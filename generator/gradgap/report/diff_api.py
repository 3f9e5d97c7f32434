"""Python's tensor functions, joined with what the binding and GradGap.TF have for each."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from gradgap.model.registry import BindingIdentity
from gradgap.model.wrappers import Standing, Wrapper, WrapperAudit
from gradgap.sources.api_offers import Offer
from gradgap.sources.api_users import User


@dataclass(frozen=True)
class ApiRow:
    name: str
    aliases: tuple[str, ...]
    wrappers: tuple[Wrapper, ...]
    offer: Offer | None  # of GradGap.TF
    used_by: tuple[str, ...] = ()

    @property
    def status(self) -> Standing:
        """The worst of its wrappers'."""
        standings = {each.standing for each in self.wrappers}
        return next((each for each in Standing if each in standings), Standing.ABSENT)

    @property
    def is_generated(self) -> bool:
        return self.offer is not None and self.offer.exists

    @property
    def is_verified(self) -> bool:
        return self.offer is not None and self.offer.exists and self.offer.verified


@dataclass(frozen=True)
class ApiDiff:
    tensorflow: str
    binding: BindingIdentity  # the build that was measured
    users: Sequence[User]
    rows: tuple[ApiRow, ...]
    others: tuple[ApiRow, ...]  # operators, and functions that take functions. No total counts them

    def only(self, names: Collection[str] | None, statuses: Collection[Standing] | None) -> "ApiDiff":
        def kept(rows: Sequence[ApiRow]) -> tuple[ApiRow, ...]:
            named = (row for row in rows if names is None or {row.name, *row.aliases} & set(names))
            return tuple(row for row in named if not statuses or row.status in statuses)

        return replace(self, rows=kept(self.rows), others=kept(self.others))

    @property
    def has_faults(self) -> bool:
        return any(row.status is Standing.WRONG for row in (*self.rows, *self.others))

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(row.status for row in self.rows)
        return {
            "functions": len(self.rows),
            **{status.value: counted[status] for status in Standing},
            "generated": sum(row.is_generated for row in self.rows),
            "verified": sum(row.is_verified for row in self.rows),
            "used_by_models": sum(bool(row.used_by) for row in self.rows),
            "used_by_models_and_verified": sum(row.is_verified for row in self.rows if row.used_by),
        }


def build_api_diff(audit: WrapperAudit, offers: Mapping[str, Offer], users: Sequence[User]) -> ApiDiff:
    rows = tuple(
        ApiRow(
            name,
            aliases,
            tuple(each for each in audit.wrappers if each.name in (name, *aliases)),
            offers.get(name),
            tuple(user.package for user in users if name in user.functions),
        )
        for name, aliases in audit.functions.items()
    )
    others = tuple(
        ApiRow(
            each.name,
            (each.name.removeprefix("operator "),) * each.is_operator,
            (each,),
            offers.get(each.function),
        )
        for each in audit.wrappers
        if each.name not in audit.first_names
    )
    return ApiDiff(audit.tensorflow, audit.binding, users, rows, others)
