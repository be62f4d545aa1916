/** plugin.ts makes this. */
declare module "virtual:manual-sections" {
  export interface Section {
    /** Its address, from the manual's front page. */
    readonly id: string;
    readonly page: string;
    readonly title: string;
    readonly text: string;
  }

  const sections: readonly Section[];
  export default sections;
}
