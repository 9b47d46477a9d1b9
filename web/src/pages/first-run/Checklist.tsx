import { Circle, CircleCheck } from "lucide-preact";
import { api } from "../../api/client";
import { Button } from "../../components/Button";
import { Card } from "../../components/Card";
import { mayCall } from "../../state/permission";
import { preference } from "../../state/preferences";
import { useReading } from "../../state/reading";
import "./Checklist.css";

const hidden = preference<boolean>("checklist-hidden", false);

/** For whoever could do its steps, until they are all done or it is put away. */
export function Checklist() {
  return mayCall("get_checklist") && mayCall("pair_host") && !hidden.value ? <Steps /> : null;
}

function Steps() {
  const steps = useReading(() => api.get_checklist({}), []).data?.steps ?? [];
  const next = steps.find((step) => !step.done);
  if (!next) return null;
  const done = steps.filter((step) => step.done).length;
  return (
    <Card
      title="From one host to a protected cluster"
      aside={
        <>
          <span class="muted">
            {done} of {steps.length} done
          </span>
          <Button onClick={() => (hidden.value = true)}>Hide</Button>
        </>
      }
    >
      <ul class="checklist">
        {steps.map((step) => (
          <li key={step.key} aria-current={step === next && "step"}>
            {step.done ? (
              <CircleCheck class="done" size={16} role="img" aria-label="Done" />
            ) : (
              <Circle size={16} role="img" aria-label="To do" />
            )}
            <div>
              {step.done ? step.title : <a href={step.page}>{step.title}</a>}
              {step === next && <p class="muted">{step.advice}</p>}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
