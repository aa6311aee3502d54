const DAY = { day: "numeric", month: "short", year: "numeric" };

/** Such as "3 May 2026", in the reader's time zone. */
export const dayOf = (moment) => new Date(moment).toLocaleDateString("en-GB", DAY);
