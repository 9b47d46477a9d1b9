import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { useComplaint } from "./Form";
import type { Value } from "./value";
import "./Field.css";

interface Labelled {
  /** The API's name for the field, by which the controller's complaints find it. */
  name: string;
  label: string;
  hint?: ComponentChildren;
}

interface Control {
  id: string;
  name: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

export function Field(props: Labelled & { children: (control: Control) => ComponentChildren }) {
  const { name, label, hint } = props;
  const id = useId();
  const note = `${id}-note`;
  const complaint = useComplaint(name, label);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {props.children({ id, name, "aria-describedby": note, "aria-invalid": Boolean(complaint) })}
      <small id={note}>{complaint ?? hint}</small>
    </div>
  );
}

interface TextProps extends Labelled, Value<string> {
  secret?: boolean;
  optional?: boolean;
  maxLength?: number;
  autocomplete?: string;
  placeholder?: string;
  /** Offered as it is typed. Anything else can be typed too. */
  suggestions?: string[];
}

export function TextField({ value, onChange, secret, ...props }: TextProps) {
  return (
    <Field {...props}>
      {(control) => (
        <>
          <input
            {...control}
            class="input"
            type={secret ? "password" : "text"}
            placeholder={props.placeholder}
            list={props.suggestions && `${control.id}-list`}
            required={!props.optional}
            spellcheck={false}
            autocomplete={props.autocomplete ?? "off"}
            maxLength={props.maxLength}
            value={value}
            onInput={(event) => onChange(event.currentTarget.value)}
          />
          {props.suggestions && (
            <datalist id={`${control.id}-list`}>
              {props.suggestions.map((each) => (
                <option key={each} value={each} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

export function LinesField(
  props: Labelled & Value<string> & { maxLength?: number; code?: boolean },
) {
  return (
    <Field {...props}>
      {(control) => (
        <textarea
          {...control}
          class={props.code ? "input code" : "input"}
          spellcheck={!props.code}
          rows={4}
          maxLength={props.maxLength}
          value={props.value}
          onInput={(event) => props.onChange(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

interface NumberProps extends Labelled, Value<string> {
  min?: number;
  /** Makes it optional, and says what happens without it. */
  placeholder?: string;
}

export function NumberField(props: NumberProps) {
  return (
    <Field {...props}>
      {(control) => (
        <input
          {...control}
          class="input"
          type="number"
          min={props.min ?? 1}
          required={!props.placeholder}
          placeholder={props.placeholder}
          value={props.value}
          onInput={(event) => props.onChange(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

export interface Choice<T extends string = string> {
  value: T;
  label: string;
  disabledBecause?: string | false;
}

/** From values and their labels. */
export const choicesOf = <T extends string>(labels: Record<T, string>): Choice<T>[] =>
  (Object.keys(labels) as T[]).map((value) => ({ value, label: labels[value] }));

/** Of an object that is chosen by its id. */
export const byName = ({ id, name }: { id: string; name: string }): Choice => ({
  value: id,
  label: name,
});

type SelectProps<T extends string> = Value<T> & { choices: Choice<T>[] };

export function Select<T extends string>({
  value,
  onChange,
  choices,
  ...control
}: SelectProps<T> & (Control | { "aria-label": string })) {
  return (
    <select
      {...control}
      class="input"
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as T)}
    >
      {choices.map(({ value, label, disabledBecause }) => (
        <option key={value} value={value} disabled={Boolean(disabledBecause)}>
          {disabledBecause ? `${label} (${disabledBecause})` : label}
        </option>
      ))}
    </select>
  );
}

export function SelectField<T extends string>(props: Labelled & SelectProps<T>) {
  const { value, onChange, choices } = props;
  return (
    <Field {...props}>
      {(control) => <Select {...control} {...{ value, onChange, choices }} />}
    </Field>
  );
}

export interface Size {
  amount: string;
  unit: "MiB" | "GiB" | "TiB";
}

const UNIT_MIB = { MiB: 1, GiB: 1024, TiB: 1024 * 1024 };
const UNITS = (["MiB", "GiB", "TiB"] as const).map((unit) => ({ value: unit, label: unit }));

export const sizeInMib = ({ amount, unit }: Size) =>
  amount ? Math.round(Number(amount) * UNIT_MIB[unit]) : undefined;

/** In the largest unit that keeps it whole. */
export function sizeOf(mib: number): Size {
  const unit = UNITS.findLast(({ value }) => mib % UNIT_MIB[value] === 0)?.value ?? "MiB";
  return { amount: `${mib / UNIT_MIB[unit]}`, unit };
}

export function SizeField(props: Labelled & Value<Size> & { optional?: boolean }) {
  const { value, onChange } = props;
  return (
    <Field {...props}>
      {(control) => (
        <div class="size">
          <input
            {...control}
            class="input"
            type="number"
            min={0}
            step="any"
            required={!props.optional}
            value={value.amount}
            onInput={(event) => onChange({ ...value, amount: event.currentTarget.value })}
          />
          <Select
            aria-label={`Unit of ${props.label.toLowerCase()}`}
            choices={UNITS}
            value={value.unit}
            onChange={(unit) => onChange({ ...value, unit })}
          />
        </div>
      )}
    </Field>
  );
}

interface CheckboxProps extends Value<boolean> {
  label: string;
  hint?: string;
  disabledBecause?: string | false;
}

export function Checkbox({ label, hint, disabledBecause, value, onChange }: CheckboxProps) {
  const note = disabledBecause || hint;
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={value}
        disabled={Boolean(disabledBecause)}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span>
        {label}
        {note && <small>{note}</small>}
      </span>
    </label>
  );
}
