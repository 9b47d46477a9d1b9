import { Fragment } from "preact";
import { api } from "../../api/client";
import { Card } from "../../components/Card";
import { Breadcrumbs } from "../../components/Page";
import { Retake, Taken } from "../../components/Snapshot";
import { query } from "../../state/location";
import { useSnapshot } from "../../state/snapshot";
import { viewAt } from "./views";
import "./SystemBus.css";

/** Splits a line of busctl's output around the name that leads a level deeper. */
const SERVICE = /^()([\w-]+(?:\.[\w-]+)+)(\s.*)$/;
const OBJECT = /^([^/\w]*)(\/[\w/]*)()$/;
const PROPERTY = /^(\.)(\w+)(\s+property\s.*)$/;
const INTERFACE = /^(\S+)\s+interface\s/;

/** busctl's list, tree, introspect and get-property, each leading to the next. It calls no method. */
export function SystemBus({ id }: { id: string }) {
  const service = query.value.get("service") || null;
  const path = (service && query.value.get("path")) || null;
  const property = (path && query.value.get("property")) || null;
  const owner = property && query.value.get("interface");
  const verb = property ? "get-property" : path ? "introspect" : service ? "tree" : "list";
  const output = useSnapshot(
    (stop) => api.inspect_host_bus({ id, verb, service, path, interface: owner, property }, stop),
    [id, verb, service, path, owner, property],
  );

  const crumbs = [{ label: "All services", href: viewAt("bus") }];
  if (service) crumbs.push({ label: service, href: viewAt("bus", { service }) });
  if (service && path) crumbs.push({ label: path, href: viewAt("bus", { service, path }) });
  if (property) crumbs.push({ label: property, href: `?${query.value}` });

  function linked(line: string, above: string[]) {
    const pattern = path ? PROPERTY : service ? OBJECT : SERVICE;
    const [, before, name, after] = (!property && pattern.exec(line)) || [];
    if (!name) return line;
    let deeper: Record<string, string> = service ? { service, path: name } : { service: name };
    if (service && path) {
      const heading = above
        .map((each) => INTERFACE.exec(each)?.[1])
        .filter(Boolean)
        .pop();
      deeper = { service, path, interface: heading ?? "", property: name };
    }
    const href = viewAt("bus", deeper);
    return (
      <>
        {before}
        <a href={href}>{name}</a>
        {after}
      </>
    );
  }

  return (
    <Card flush>
      <div class="toolbar bus-place">
        <Breadcrumbs label="Place on the bus" crumbs={crumbs} />
        <Retake snapshot={output} />
      </div>
      <Taken snapshot={output}>
        {({ text }) => (
          <pre class="bus-output" role="group" aria-label={`busctl ${verb}`} tabIndex={0}>
            {text
              .trimEnd()
              .split("\n")
              .map((line, number, lines) => (
                <Fragment key={number}>
                  {linked(line, lines.slice(0, number))}
                  {"\n"}
                </Fragment>
              ))}
          </pre>
        )}
      </Taken>
    </Card>
  );
}
