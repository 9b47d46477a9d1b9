import type { Host } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { Card, Facts } from "../../components/Card";
import { ObjectLink } from "../../components/ObjectLink";
import { duration } from "../../text/times";
import { count, mib } from "../../text/units";
import { Charts } from "../monitoring/Charts";
import { Capacity } from "../overview/Capacity";
import { isEmulated, loadOf } from "./state";

export function HostSummary({ host }: { host: Host }) {
  const { facts } = host;
  const load = loadOf(host);
  const cluster = host.cluster ? (
    <ObjectLink kind="cluster" id={host.cluster_id} name={host.cluster} />
  ) : (
    "None"
  );
  return (
    <>
      <Capacity hosts={[host]} />
      <Charts kind="host" machine={host} memoryMib={facts.memory_mib} brief />
      <div class="columns">
        <Card title="System">
          <Facts
            facts={{
              Processor: `${facts.cpu_model}, ${count(facts.cpus, "CPU")}`,
              Memory:
                mib(facts.memory_mib) +
                (facts.reserved_mib
                  ? `, of which ${mib(facts.reserved_mib)} is reserved for HCI`
                  : ""),
              Hypervisor: facts.hypervisor,
              Acceleration: isEmulated(host) ? "None: software emulation" : "KVM",
              Software: `Moorage ${facts.version}, Linux ${facts.kernel}`,
              "Up for": load ? duration(load.uptime_s) : "Unknown",
            }}
          />
        </Card>
        <Card title={standalone.value ? "Identity" : "Pairing"}>
          <Facts
            facts={{
              ...(standalone.value
                ? { Pairing: "None: this host is standalone" }
                : { Address: host.address, Cluster: cluster }),
              ...(host.provider && { Provider: <bdi>{host.provider}</bdi> }),
              Fingerprint: <code>{host.fingerprint}</code>,
              ID: <code>{host.id}</code>,
            }}
          />
        </Card>
      </div>
    </>
  );
}
