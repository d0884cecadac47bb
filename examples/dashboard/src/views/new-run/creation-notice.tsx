import { useEffect, useRef } from "react";
import { clock, count } from "../../format.ts";
import { explain } from "../../parts/notices.tsx";
import type { Creation } from "../../state/use-creation.ts";
import { ROUTES } from "../../state/use-route.ts";

interface CreationNoticeProps {
  creation: Creation;
  route: string;
  onFound(): void;
}

/** The state of the latest creation, above every view. */
export function CreationNotice({ creation, route, onFound }: CreationNoticeProps) {
  const { isSending, created, refusal, doubt, dismiss, settleDoubt } = creation;
  const toForm = route !== ROUTES.newRun && <a href={ROUTES.newRun}>Back to the form</a>;

  const isCreatedShown = created !== undefined && route === ROUTES.run(created.runId);
  useEffect(() => {
    if (isCreatedShown) dismiss();
  });

  // On a phone the button that was pressed is a screen below.
  const notices = useRef<HTMLElement>(null);
  useEffect(() => {
    if (refusal || doubt) notices.current?.scrollIntoView({ block: "nearest" });
  }, [refusal, doubt]);

  return (
    <section className="creation" aria-label="Creation" ref={notices}>
      {isSending && toForm && (
        <p className="notice plain" role="status">
          Creating your Run…
        </p>
      )}
      {created && !isCreatedShown && (
        <p className="notice good" role="status">
          <span>
            Your Run of <strong>{created.solverName}</strong> was created.{" "}
            <a href={ROUTES.run(created.runId)}>Open it</a>
          </span>
        </p>
      )}
      {refusal && (
        <div className="notice bad" role="alert">
          <p>
            <strong>{doubt ? "Sending it again was refused." : "The Run was not created."}</strong>{" "}
            {explain(refusal)} {toForm}
          </p>
          {!doubt && (
            <button type="button" onClick={dismiss}>
              Dismiss
            </button>
          )}
        </div>
      )}
      {doubt && (
        <div className="notice warn" role="alert">
          <p>
            <strong>This Run may exist.</strong> It was sent at {clock(doubt.sentAt)} as “{doubt.solverName}”,
            with {count(doubt.problemIds.length, "problem")}, and no clear answer came. If it was created, it
            holds credits and will show at the top of the <a href={ROUTES.history}>history</a>. {toForm}
          </p>
          <button
            type="button"
            onClick={() => {
              onFound();
              settleDoubt();
            }}
          >
            I found it
          </button>
        </div>
      )}
    </section>
  );
}
