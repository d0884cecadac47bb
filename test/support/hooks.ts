/** Yoga's hooks that a query passes on every transport, in order. */
export const OPERATION_HOOKS = [
  "onParams",
  "onEnveloped",
  "onParse",
  "onValidate",
  "onContextBuilding",
  "onExecute",
  "onExecutionResult",
];
