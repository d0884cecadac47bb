import { useState } from "react";
import { downloadCsv } from "../../csv.ts";
import { type GatewayError, post, useGateway } from "../../gateway.ts";
import {
  type AttemptFragment,
  AttemptsDocument,
  type AttemptsQueryVariables,
} from "../../generated/graphql.ts";
import { explain } from "../../parts/notices.tsx";

/** Saves every result for a set's problems. If any page fails, nothing is saved. */
export function Download({ setId }: { setId: string }) {
  const gateway = useGateway();
  const [state, setState] = useState<{ isBusy?: boolean; error?: GatewayError }>({});

  async function download() {
    if (state.isBusy) return;
    setState({ isBusy: true });
    const attempts: AttemptFragment[] = [];
    const variables: AttemptsQueryVariables = { where: { setId } };
    do {
      const { data, errors } = await post(gateway, AttemptsDocument, variables);
      if (errors || !data?.results) return setState({ error: errors?.[0] });
      const { nodes, pageInfo } = data.results;
      attempts.push(...nodes);
      variables.after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
    } while (variables.after);
    downloadCsv(setId, attempts);
    setState({});
  }

  return (
    <>
      <button type="button" onClick={download}>
        {state.isBusy ? "Preparing…" : "Download CSV"}
      </button>
      {state.error && (
        <p className="notice bad" role="alert">
          Nothing was saved. {explain(state.error)}
        </p>
      )}
    </>
  );
}
