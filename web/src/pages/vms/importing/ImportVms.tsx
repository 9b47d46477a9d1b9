import { Import, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { api, upload } from "../../../api/client";
import type { ImportPlan, Task } from "../../../api/generated/records";
import type { Action } from "../../../components/action";
import { ActionButton } from "../../../components/Button";
import { openDialog } from "../../../components/Dialog";
import { Waiting } from "../../../components/Loaded";
import { Notice } from "../../../components/Notice";
import { ObjectLink } from "../../../components/ObjectLink";
import { SentSoFar, useTransfer } from "../../../components/Upload";
import { useValue } from "../../../components/value";
import { Wizard } from "../../../components/Wizard";
import type { Reading } from "../../../state/reading";
import { useSnapshot } from "../../../state/snapshot";
import { succeeded, underWay } from "../../../state/tasks";
import { reportSuccess } from "../../../state/toasts";
import { stoppable } from "../../../state/transfer";
import { createVm } from "../create/CreateVm";
import { Machines, Networks, Properties } from "./choices";
import { choicesRequest, isChosen, NO_CHOICES, NO_SOURCE, sourceRequest, wantedVms } from "./form";
import type { Place, SourceForm } from "./form";
import { Result } from "./Result";
import { Destination, Source } from "./Source";

export const importVms = (): Action => ({
  label: "Import…",
  icon: Import,
  operation: "import_vms",
  blocked: createVm().blocked,
  run: () => openDialog(<ImportVms />),
});

function ImportVms() {
  const source = useValue(NO_SOURCE);
  const place = useValue<Place>({ hostId: "", datastoreId: "", folder: "" });
  const choices = useValue(NO_CHOICES);
  const [reviewed, setReviewed] = useState<{ question: string; plan: ImportPlan }>();
  const [task, setTask] = useState<Task>();
  const { sent, run } = useTransfer();

  const found = useSnapshot(
    async (stop) =>
      isChosen(source.value) ? api.plan_import(await sourceRequest(source.value), stop) : undefined,
    [source.value],
  );
  const plan = found.data;
  const chosen = plan && choicesRequest(choices.value, place.value, plan);
  const question = JSON.stringify([source.value, chosen]);
  const body = new File(source.value.datastoreId ? [] : source.value.files, "package");

  async function submit() {
    const begun = await api.import_vms({ ...(await sourceRequest(source.value)), ...chosen });
    setTask(begun);
    if (body.size > 0) await run((onSent) => stoppable(() => send(begun, body, onSent)));
    await underWay(begun, ({ target }) =>
      reportSuccess("The import has finished", <ObjectLink {...target} />),
    );
  }

  const none = plan && wantedVms(choices.value, plan).length === 0 && "Choose at least one VM.";
  const unseen = reviewed?.question !== question && "Look at the result first, under Review.";
  const blocked = (!plan && "Choose a package first.") || none || unseen;
  const reading = isChosen(source.value) && <Read reading={found}>{() => null}</Read>;
  const given = (panel: (plan: ImportPlan) => ComponentChildren) =>
    plan ? panel(plan) : reading || <p class="muted">Choose a package under Source.</p>;
  const sourcePanel = (
    <>
      <Source
        plan={plan}
        value={source.value}
        onChange={(value) => {
          source.onChange(value);
          choices.onChange(NO_CHOICES);
        }}
      />
      <Destination {...place} />
      {reading}
    </>
  );
  const review = () =>
    task && sent !== null ? (
      <>
        <SentSoFar file={body} sent={sent} then="The host is converting it." />
        <div class="row">
          <ActionButton
            action={{ label: "Stop", icon: X, run: () => api.cancel_task({ id: task.id }) }}
          />
        </div>
      </>
    ) : (
      none || <Review source={source.value} chosen={chosen} onSeen={setReviewed} />
    );
  const { hostId } = place.value;
  return (
    <Wizard
      title="Import VMs"
      verb="Import"
      operation="import_vms"
      blocked={blocked || reviewed?.plan.problems[0]}
      onSubmit={submit}
      steps={[
        { title: "Source", fields: /^(source|folder)/, panel: sourcePanel },
        {
          title: "VMs",
          fields: /^choices\.vms/,
          panel: given((plan) => <Machines plan={plan} {...choices} />),
        },
        {
          title: "Networks",
          panel: given((plan) => <Networks plan={plan} hostId={hostId} {...choices} />),
        },
        { title: "Properties", panel: given((plan) => <Properties plan={plan} {...choices} />) },
        { title: "Review", panel: given(review) },
      ]}
    />
  );
}

/** A browser reads no reply until it has sent everything, so the task says when to give up. */
async function send(task: Task, body: Blob, onSent: (bytes: number) => void) {
  const sending = new AbortController();
  const ended = succeeded(task);
  ended.catch((problem: unknown) => sending.abort(problem));
  try {
    await upload("send_package", { id: task.id }, body, onSent, sending.signal);
  } catch (error) {
    await ended;
    throw error;
  }
}

interface ReviewProps {
  source: SourceForm;
  chosen?: ReturnType<typeof choicesRequest>;
  onSeen: (seen: { question: string; plan: ImportPlan }) => void;
}

function Review({ source, chosen, onSeen }: ReviewProps) {
  const question = JSON.stringify([source, chosen]);
  const reading = useSnapshot(
    async (stop) => api.plan_import({ ...(await sourceRequest(source)), ...chosen }, stop),
    [source, chosen],
  );
  const plan = reading.data;
  useEffect(() => plan && onSeen({ question, plan }), [question, plan, onSeen]);
  return <Read reading={reading}>{(plan) => <Result plan={plan} />}</Read>;
}

function Read(props: {
  reading: Reading<ImportPlan | undefined>;
  children: (plan: ImportPlan) => ComponentChildren;
}) {
  const { data, error } = props.reading;
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  return <>{data ? props.children(data) : <Waiting>Reading the package…</Waiting>}</>;
}
