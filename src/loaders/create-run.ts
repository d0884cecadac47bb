import type { NewRun } from "../api/client.ts";
import type { Created, Intent } from "../caller/creations/creations.ts";
import { checkedIdempotencyKey, checkedInput, explained } from "./new-run.ts";
import type { OperationState } from "./operation-state.ts";

export interface Creation {
  input: NewRun & { idempotencyKey?: string | null };
  /** The field's name or alias in the response. */
  place: Intent["place"];
}

export async function createRun(state: OperationState, creation: Creation): Promise<Created> {
  const { operation, reads } = state;
  reads.assertMayCall();
  const idempotencyKey = checkedIdempotencyKey(creation.input.idempotencyKey);
  const input = checkedInput(creation.input);
  try {
    reads.count();
    const intent = { idempotencyKey, place: creation.place };
    return await operation
      .caller()
      .createRun(input, intent, operation)
      .finally(() => state.clear());
  } catch (error) {
    throw await explained(reads.onError(error), input, reads);
  }
}
