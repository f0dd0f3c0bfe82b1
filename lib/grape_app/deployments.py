"""Aliases, which robots are served from. Only a user moves one."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session

from grape_store.store import Store
from grape_store.tables import DeploymentRow, PolicyRow, now
from grape_vla.errors import Conflict, GrapeError, NotFound
from grape_vla.trajectory import ActionSpec

DEFAULT_ALIAS = "production"
_STANDING = select(DeploymentRow).filter_by(rolled_back_at=None).order_by(DeploymentRow.id)


def is_alias(name: str) -> bool:
    return bool(re.fullmatch(r"(?!base$|policy-|run-|eval-)[a-z][a-z0-9-]{0,39}", name))


def deployed(session: Session) -> dict[str, str]:
    """Each alias's version."""
    return {row.alias: row.policy_id for row in session.scalars(_STANDING)}


def deploy(store: Store, alias: str, policy: PolicyRow) -> None:
    if not is_alias(alias):
        raise GrapeError(
            "An alias is up to 40 small letters, digits and hyphens, starts with a letter, and isn't `base` "
            "or like an id."
        )
    with store.transaction() as session:
        current = deployed(session).get(alias)
        if current == policy.id:  # A repeated request mustn't need two rollbacks.
            return
        spec = session.get_one(PolicyRow, current).action_spec if current else None
        if spec and policy.action_spec and ActionSpec(**spec) != ActionSpec(**policy.action_spec):
            raise Conflict(
                f"Robots on {alias!r} expect other actions than {policy.id} gives. Use another alias.\n"
                f"  now:    {spec}\n  policy: {policy.action_spec}"
            )
        session.add(DeploymentRow(alias=alias, policy_id=policy.id))


def roll_back(store: Store, alias: str) -> str:
    """Undoes the latest deployment, and returns the version that the alias means again."""
    with store.transaction() as session:
        standing = session.scalars(_STANDING.filter_by(alias=alias).with_for_update()).all()
        if not standing:
            raise NotFound(f"Nothing is deployed as {alias!r}.")
        if len(standing) == 1:
            raise Conflict(f"{alias!r} has no earlier version to go back to.")
        standing[-1].rolled_back_at = now()
        return standing[-2].policy_id
