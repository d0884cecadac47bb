/**
 * What a Run's four counts say about each of its rows. Every row starts with the outcomes that it could have, and
 * keeps those with which the other rows can still add up to the counts.
 */

export const OUTCOMES = ["ACCEPTED", "REJECTED", "ERROR", "NOT_ATTEMPTED"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A set of outcomes, with a bit for each. */
export type Possible = number;

export const only = (outcome: Outcome): Possible => 1 << OUTCOMES.indexOf(outcome);
export const ANY: Possible = 0b1111;
export const ACCEPTED = only("ACCEPTED");
export const NOT_ACCEPTED = ANY & ~ACCEPTED;

export interface Candidate {
  possible: Possible;
  /** False for a row that may only hold the place of a problem that the Run has not completed. */
  isCompleted: boolean;
}

/** How many items have each set of outcomes, indexed by that set. */
type Tally = number[];

function tallyOf(candidates: readonly Candidate[]): Tally {
  const tally = Array<number>(ANY + 1).fill(0);
  for (const { possible } of candidates) tally[possible] = (tally[possible] ?? 0) + 1;
  return tally;
}

function without(tally: Tally, item: Possible): Tally {
  const rest = tally.slice();
  rest[item] = (rest[item] ?? 0) - 1;
  return rest;
}

/** Whether each of `items` can have its own one of `partners`, with an outcome in common (Hall's theorem). */
function canMatch(items: Tally, partners: Tally): boolean {
  // A set of outcomes that no item uses can't be short of partners.
  const used = items.reduce((all, count, set) => (count > 0 ? all | set : all), 0);
  for (let outcomes = 0; outcomes <= used; outcomes++) {
    let spare = 0;
    for (let set = 0; set <= ANY; set++) {
      if (set & outcomes) spare += partners[set] ?? 0;
      if ((set & ~outcomes) === 0) spare -= items[set] ?? 0;
    }
    if (spare < 0) return false;
  }
  return true;
}

/**
 * The outcomes that are left for each row, or undefined if the rows can't agree with the counts at all.
 * The summary may have counted problems that have no row yet. With `mayBeAhead`, it may also be the other way round.
 */
export function narrowByCounts(
  rows: readonly Candidate[],
  counts: Record<Outcome, number>,
  mayBeAhead: boolean,
): Possible[] | undefined {
  const counted = tallyOf([]);
  for (const outcome of OUTCOMES) counted[only(outcome)] = counts[outcome];
  const completed = tallyOf(rows.filter((row) => row.isCompleted));
  const all = tallyOf(rows);
  const isBehind = canMatch(completed, counted);
  const isAhead = mayBeAhead && canMatch(counted, all);
  if (!isBehind && !isAhead) return undefined;

  function narrow({ possible, isCompleted }: Candidate): Possible {
    const others = without(all, possible);
    // The summary may not have counted this row yet, and so says nothing about it.
    if (isAhead && canMatch(counted, others)) return possible;
    const otherCompleted = isCompleted ? without(completed, possible) : completed;
    return OUTCOMES.map(only).reduce((left, outcome) => {
      if (!(possible & outcome) || counted[outcome] === 0) return left;
      const rest = without(counted, outcome);
      return canMatch(otherCompleted, rest) || (isAhead && canMatch(rest, others)) ? left | outcome : left;
    }, 0);
  }

  // A hundred rows are of a handful of kinds.
  const byKind: Possible[] = [];
  return rows.map((row) => (byKind[2 * row.possible + Number(row.isCompleted)] ??= narrow(row)));
}
