import { type ReactNode, useEffect, useId, useRef } from "react";
import { Failure, Spinner } from "./states";

type Headed = { title: string; about?: ReactNode; actions?: ReactNode };

export function PageHeading({ title, about, actions, badges }: Headed & { badges?: ReactNode }) {
  return (
    <div className="heading">
      <title>{`${title} · GRAPE`}</title>
      <div>
        <div className="row wrap">
          <h1>{title}</h1>
          {badges}
        </div>
        {about && <p>{about}</p>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Card({ title, about, actions, children }: Headed & { children: ReactNode }) {
  const id = useId();
  return (
    <section className="card stack" aria-labelledby={id}>
      <div className="heading">
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p>{about}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

type Asking = {
  title: string;
  confirm: string;
  progress?: { isPending: boolean; error: unknown };
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
};

/** A modal form, open for as long as it is rendered. */
export function Dialog({ title, confirm, progress, onConfirm, onClose, children }: Asking) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => opener?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form
        className="stack loose"
        onSubmit={(event) => {
          event.preventDefault();
          onConfirm();
        }}
      >
        <h2>{title}</h2>
        {children}
        <Failure error={progress?.error} />
        <div className="row push">
          <button type="button" onClick={onClose}>
            Back
          </button>
          <button type="submit" className="primary" disabled={progress?.isPending}>
            {progress?.isPending && <Spinner />} {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}
