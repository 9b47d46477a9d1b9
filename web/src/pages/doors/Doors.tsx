import { DoorOpen } from "lucide-preact";
import { api } from "../../api/client";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { useReading } from "../../state/reading";
import { Front } from "./front";
import { NodeDoors } from "./nodes";
import { Offered } from "./offered";
import { addZone, Zones } from "./zones";

export function Doors() {
  const reading = useReading((stop) => api.get_doors({}, stop), []);
  return (
    <Loaded reading={reading}>
      {({ zones, nodes, front, offered }) => (
        <>
          {offered.map((door) => (
            <Offered key={door.id} door={door} />
          ))}
          {zones.length > 0 ? (
            <>
              <Front front={front} />
              <NodeDoors doors={nodes} />
              <Zones zones={zones} />
            </>
          ) : (
            <Card flush>
              <Empty
                icon={DoorOpen}
                title="No DNS zone"
                action={<ActionButton tone="primary" action={addZone} />}
              >
                Add a zone that the controller may change. Hosts can then be reached when the mesh
                fails, and another estate can stand in at this controller's name.
              </Empty>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
