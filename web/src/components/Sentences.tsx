import { useState } from "preact/hooks";
import { number } from "../text/units";
import "./Sentences.css";

const AT_FIRST = 8;

interface Props {
  tone?: "bad" | "warning";
  of: string[];
  /** For what must be read before it is agreed to. */
  whole?: boolean;
}

/** Reasons or problems, each in full. A long list is folded, so that it hides nothing below it. */
export function Sentences({ tone, of, whole = false }: Props) {
  const [unfolded, setUnfolded] = useState(whole);
  const shown = unfolded ? of : of.slice(0, AT_FIRST);
  if (of.length === 0) return null;
  return (
    <ul class={`sentences ${tone ?? ""}`}>
      {shown.map((sentence, index) => (
        <li key={index}>{sentence}</li>
      ))}
      {shown.length < of.length && (
        <li>
          <button type="button" onClick={() => setUnfolded(true)}>
            Show {number(of.length - shown.length)} more
          </button>
        </li>
      )}
    </ul>
  );
}
