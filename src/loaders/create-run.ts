import type { NewRun } from "../api/client.ts";
import type { Created } from "../caller/creations/creations.ts";
import { idempotencyKeyOf } from "./idempotency-key.ts";
import { checkedInput, explained } from "./new-run.ts";
import type { OperationState } from "./operation-state.ts";

export interface Creation {
  input: NewRun & { idempotencyKey?: string | null };
  /** The field's name or alias. */
  responseKey: string;
  /** The request's Idempotency-Key header. */
  idempotencyHeader?: string | null;
}

export async function createRun(state: OperationState, creation: Creation): Promise<Created> {
  const { operation, reads } = state;
  reads.assertMayCall();
  const creations = operation.cost.rootFields.filter((name) => name === "createRun").length;
  const idempotencyKey = idempotencyKeyOf(
    creation.input.idempotencyKey,
    creation.idempotencyHeader,
    creations,
  );
  const input = checkedInput(creation.input);
  try {
    reads.count();
    return await operation
      .caller()
      .createRun({ input, idempotencyKey, responseKey: creation.responseKey, request: operation })
      .finally(() => state.clear());
  } catch (error) {
    throw await explained(reads.onError(error), input, reads);
  }
}
