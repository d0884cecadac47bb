import {
  defaultExtractPersistedOperationId,
  usePersistedOperations,
} from "@graphql-yoga/plugin-persisted-operations";
import type { Plugin } from "graphql-yoga";

const ONLY_TRUSTED = "This gateway runs only the operations in its TRUSTED_DOCUMENTS manifest.";
const SEND_AN_ID = {
  message: `${ONLY_TRUSTED} Send the operation's id as \`extensions.persistedQuery.sha256Hash\`, and no \`query\`.`,
  extensions: { code: "PERSISTED_QUERY_ID_REQUIRED" },
};

export function useTrustedDocuments(manifest: ReadonlyMap<string, string>): Plugin {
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
