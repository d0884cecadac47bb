import {
  defaultExtractPersistedOperationId,
  usePersistedOperations,
} from "@graphql-yoga/plugin-persisted-operations";
import { parse } from "graphql";
import type { Plugin } from "graphql-yoga";
import { SettingError } from "../settings.ts";

const ONLY_TRUSTED = "This gateway runs only the operations in its TRUSTED_DOCUMENTS manifest.";
const SEND_AN_ID = {
  message: `${ONLY_TRUSTED} Send the operation's id as \`extensions.persistedQuery.sha256Hash\`, and no \`query\`.`,
  extensions: { code: "PERSISTED_QUERY_ID_REQUIRED" },
};

function assertParses(text: string, id: string): void {
  try {
    parse(text);
  } catch (error) {
    const [quotedId, reason] = [id, (error as Error).message].map((part) => JSON.stringify(part));
    throw new SettingError(`TRUSTED_DOCUMENTS[${quotedId}] must be a GraphQL document: ${reason}`);
  }
}

export function useTrustedDocuments(manifest: ReadonlyMap<string, string>): Plugin {
  manifest.forEach(assertParses);
  return usePersistedOperations({
    getPersistedOperation: (id) => manifest.get(id) ?? null,
    extractPersistedOperationId: (params, ...rest) =>
      "documentId" in params && typeof params.documentId === "string"
        ? params.documentId
        : defaultExtractPersistedOperationId(params, ...rest),
    customErrors: {
      keyNotFound: SEND_AN_ID,
      persistedQueryOnly: SEND_AN_ID,
      notFound: {
        message: `${ONLY_TRUSTED} This id is not in it: deploy the manifest that was generated with the client.`,
        extensions: { code: "PERSISTED_QUERY_NOT_IN_LIST" },
      },
    },
  });
}
