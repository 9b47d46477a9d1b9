"""Puts the doctor's measurements into words."""

from collections.abc import Sequence

from moorage_core.contracts.mesh import PORT, Check, DoctorFinding, ProbedPath
from moorage_core.listing import some_of


def judge_paths(node: str, check: Check, tried: Sequence[tuple[str, ProbedPath]]) -> DoctorFinding:
    """`tried` holds each peer's name, and what came of the path to it."""
    if not tried:
        return DoctorFinding(node=node, check=check, outcome="skipped", detail="It has no peer.")
    in_mesh, sentences = check == "mesh", []
    if silent := [name for name, path in tried if not path.works and path.failure]:
        advice = f" Check UDP port {PORT} between them." if in_mesh else ""
        sentences.append(f"No answer comes from {some_of(silent)}.{advice}")
    if closed := [(name, path) for name, path in tried if path.works and path.failure]:
        names = some_of([name for name, _ in closed])
        sentences.append(f"Echoes come from {names}, but no HTTPS. {closed[0][1].failure}")
    if deaf := [name for name, path in tried if not path.works and not path.failure]:
        sentences.append(f"HTTPS works to {some_of(deaf)}, but no echo does, so sizes are untried.")
    if narrow := [(name, path) for name, path in tried if 0 < path.works < path.mtu]:
        least = min((path for _, path in narrow), key=lambda path: path.works)
        advice = "Check the MTU of the switches and routers between them."
        if in_mesh:
            advice = f"Mend the path, or run `moorage mesh enable --mtu {least.works}`."
        sentences.append(
            f"Packets of {least.mtu} bytes do not reach {some_of([name for name, _ in narrow])}: "
            f"the largest that works is {least.works}. {advice}"
        )
    if sentences:
        return DoctorFinding(node=node, check=check, outcome="failed", detail=" ".join(sentences))
    size, names = min(path.mtu for _, path in tried), some_of([name for name, _ in tried])
    detail = f"HTTPS and packets of {size} bytes reach {names}."
    return DoctorFinding(node=node, check=check, outcome="passed", detail=detail)
