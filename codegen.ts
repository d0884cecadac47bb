import type { CodegenConfig } from "@graphql-codegen/cli";

const config = {
  strictScalars: true,
  scalars: { DateTime: "string", SafeInt: "number", JSON: "unknown" },
  enumsAsTypes: true,
  useTypeImports: true,
};

export default {
  schema: "schema.graphql",
  generates: {
    "examples/dashboard/src/generated/": {
      documents: "examples/dashboard/src/operations/*.graphql",
      preset: "client",
      presetConfig: { fragmentMasking: false },
      // The dashboard sends its documents as text, and so needs no GraphQL library.
      config: { ...config, documentMode: "string" },
    },
    "test/generated/": {
      documents: "test/operations/*.graphql",
      preset: "client",
      // Also writes persisted-documents.json, the manifest that TRUSTED_DOCUMENTS takes.
      presetConfig: { fragmentMasking: false, persistedDocuments: true },
      config,
    },
  },
} satisfies CodegenConfig;
