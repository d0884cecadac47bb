import type { YogaInitialContext } from "graphql-yoga";
import type { Loaders } from "../loaders/loaders.ts";

/** What resolvers get: Yoga's context, with whatever plugins have added to it. */
export interface Context extends YogaInitialContext {
  /** New for each query, mutation, and event of a subscription. */
  loaders: Loaders;
}
