import { session } from "../../api/client";
import { Notice } from "../../components/Notice";

/** For someone who came by their own estate's front door, and reached another's controller. */
export function StandingIn() {
  const owner = session.value?.standing_in_for;
  if (!owner) return null;
  return (
    <Notice tone="warning">
      <strong>This controller stands in for {owner}.</strong> You can use its VMs' power and
      consoles. Edits wait for its own controller, where you will sign in again.
    </Notice>
  );
}
