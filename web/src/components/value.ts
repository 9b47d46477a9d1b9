import { useState } from "preact/hooks";

/** What a field shows, and how it changes it. */
export interface Value<T> {
  value: T;
  onChange: (value: T) => void;
}

export function useValue<T>(initial: T): Value<T> {
  const [value, onChange] = useState(initial);
  return { value, onChange };
}

/** One property of a form's value, for its field: `<TextField {...part(form, "name")} />`. */
export const part = <T, K extends keyof T>(whole: Value<T>, key: K): Value<T[K]> => ({
  value: whole.value[key],
  onChange: (value) => whole.onChange({ ...whole.value, [key]: value }),
});

export const ifChanged = <T>(now: T, before: T) =>
  JSON.stringify(now) === JSON.stringify(before) ? undefined : now;

/** One item of a list, as a checkbox's value. */
export const among = ({ value, onChange }: Value<string[]>, item: string): Value<boolean> => ({
  value: value.includes(item),
  onChange: (on) => onChange(on ? [...value, item] : value.filter((each) => each !== item)),
});
