import type { Host } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { Age } from "../../components/staleness";
import { pageOf, path } from "../../state/location";
import { few } from "../../text/lists";
import { count } from "../../text/units";
import { endQuarantine } from "../availability/hostActions";
import { trustAgain } from "../certificates/TrustHost";
import { Reinstalls } from "../estates/Reinstalls";
import { exitMaintenance } from "../scheduling/maintenance";
import { pairAgain } from "./actions";
import { changedCertificate, isEmulated, livenessOf } from "./state";

const MOST_SHOWN = 4;

export function Trouble({ host }: { host: Host }) {
  const { label, tone } = livenessOf(host);
  if (tone === "good") return null;
  const diagnosable = host.liveness === "degraded" && !host.needs_pairing;
  const diagnostics = `${pageOf("host", host.id)}/diagnostics`;
  return (
    <Notice
      tone={tone === "bad" ? "bad" : "warning"}
      title={
        <>
          <a href={pageOf("host", host.id)}>{host.name}</a>: {label.toLowerCase()}
        </>
      }
      action={
        host.needs_pairing && (
          <ActionButton action={(changedCertificate(host) ? trustAgain : pairAgain)(host)} />
        )
      }
    >
      {host.problem?.detail} {host.needs_pairing && "It is not polled until you act. "}
      {host.isolated && "Other hosts see its heartbeat move, so it is alive, and keeps its VMs. "}
      {host.stale && (
        <>
          What is shown of its load, VMs and datastores is <Age seconds={host.age_s} /> old.{" "}
        </>
      )}
      {diagnosable && path.value !== diagnostics && <a href={diagnostics}>Read its logs</a>}
    </Notice>
  );
}

function Quarantine({ host }: { host: Host }) {
  return (
    <Notice
      tone="bad"
      title={`${host.name} ${host.stale ? "was" : "is"} quarantined`}
      action={<ActionButton action={endQuarantine(host)} />}
    >
      It was reset too often, so it arms no watchdog and starts no protected VM.
    </Notice>
  );
}

function Maintenance({ hosts }: { hosts: Host[] }) {
  const [host, ...others] = hosts;
  if (!host) return null;
  const done = hosts.every(({ maintenance }) => maintenance === "in");
  const names = few(hosts.map(({ name }) => name));
  const standing = done ? "in" : others.length > 0 ? "in or entering" : "entering";
  return (
    <Notice
      tone="info"
      title={`${names} ${others.length > 0 ? "are" : "is"} ${standing} maintenance`}
      action={others.length === 0 && <ActionButton action={exitMaintenance(host)} />}
    >
      The controller starts no VM there, and moves none there.{" "}
      {!done && "Some may still run there: see the tasks. "}
      None moves back when maintenance ends.
    </Notice>
  );
}

/** What is wrong with these hosts. */
export function HostNotices({ hosts }: { hosts: Host[] }) {
  const troubled = hosts.filter((host) => livenessOf(host).tone !== "good");
  const emulated = hosts.filter(isEmulated);
  const who = emulated.length === 1 ? `${emulated[0]?.name} has` : `${emulated.length} hosts have`;
  return (
    <>
      {troubled.length > 0 && <Reinstalls hosts={troubled} />}
      {troubled.slice(0, MOST_SHOWN).map((host) => (
        <Trouble key={host.id} host={host} />
      ))}
      {troubled.length > MOST_SHOWN && (
        <Notice tone="warning">
          And {count(troubled.length - MOST_SHOWN, "more host")}: see <a href="/hosts">Hosts</a>.
        </Notice>
      )}
      {hosts
        .filter(({ quarantined }) => quarantined)
        .slice(0, MOST_SHOWN)
        .map((host) => (
          <Quarantine key={host.id} host={host} />
        ))}
      <Maintenance hosts={hosts.filter(({ maintenance }) => maintenance !== "no")} />
      {emulated.length > 0 && (
        <Notice tone="warning">
          <strong>{who} no KVM.</strong> VMs there are emulated, and run many times slower. Turn on
          VT-x or AMD-V in the firmware, or nested virtualization.
        </Notice>
      )}
    </>
  );
}
