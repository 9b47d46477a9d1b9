import { useRef } from "preact/hooks";
import { ApiError } from "../../api/problem";
import { Field, LinesField } from "../../components/Field";
import type { Value } from "../../components/value";
import { reportFailure } from "../../state/toasts";

const MAX_BYTES = 256 * 1024;

/** Unlike `file.text()`, a FileReader minds a BOM, and so reads Windows' UTF-16. */
function textOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const refuse = (why: string) => reject(new ApiError("invalid", `${file.name} ${why}.`));
    if (file.size > MAX_BYTES) return refuse("is larger than any certificate chain");
    const reader = new FileReader();
    reader.onerror = () => refuse("could not be read");
    reader.onload = () => {
      const text = reader.result as string;
      if (text.includes("-----BEGIN")) resolve(text);
      else refuse("is not in PEM form. Convert it with openssl");
    };
    reader.readAsText(file);
  });
}

interface Props extends Value<string> {
  name: string;
  label: string;
  hint: string;
}

/** Text that is pasted, or read from files. */
export function PemField(props: Props) {
  // An earlier render's handler would undo what was typed in the form during the read.
  const latest = useRef(props);
  latest.current = props;

  async function read(files: File[]) {
    try {
      const texts = await Promise.all(files.map(textOf));
      latest.current.onChange(texts.join("\n"));
    } catch (error) {
      reportFailure("Read the files", error);
    }
  }

  return (
    <>
      <LinesField {...props} code />
      <Field name="files" label="Or choose files">
        {(control) => (
          <input
            {...control}
            class="input"
            type="file"
            multiple
            onChange={(event) => void read([...(event.currentTarget.files ?? [])])}
          />
        )}
      </Field>
    </>
  );
}
