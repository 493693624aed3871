use super::{check, fixtures, load};
use crate::analysis::Effort;

#[test]
fn the_chosen_roots_find_what_every_file_would() {
    let mut found = 0;
    for case in fixtures() {
        let workspace = load(&case);
        let [chosen, all] = [false, true].map(|takes_every_file| {
            let findings = check(&workspace, Effort { takes_every_file, ..Effort::default() }).findings;
            findings.into_iter().map(|finding| (finding.span, finding.rule, finding.message)).collect::<Vec<_>>()
        });
        assert_eq!(chosen, all, "{}", case.display());
        found += chosen.len();
    }
    assert!(found > 200);
}
