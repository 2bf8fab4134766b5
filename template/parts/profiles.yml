# What differs between the profiles.
#   opens, words  how `auto` recognises it: an objective's first word, and words anywhere
#   done          its part of the definition of done
#   example       criteria shown, and never run, in verifier.md
#   oracles       sections of oracles.md
#   routes        rows of the routing table in control.md
#   red           what always needs a person
#   topics        rows of requirement-coverage.md: area -> priority, the stage that it blocks, question

build:
  opens: build implement fix add refactor port ship develop code rewrite optimise optimize
  words: >-
    app application api bug cli code endpoint feature function library module package parser program refactor script
    service site software test tool website backend frontend
  done: The tests pass from a clean checkout, and one of them fails without the change.
  example: |
    - [ ] A refund restores the balance measured by test results verified by `pytest -q tests/test_refunds.py`
      - inputs: src/**, tests/**
      - timeout: 300
    - [ ] No debugger call is left measured by a search verified by `grep -rn "breakpoint()" src` prints nothing
    - [ ] [MANUAL] The error message tells a new user what to do
      - grade: E4
  oracles:
    Tests:
      Owner: the maintainer of the code
      Runner: goalloop, through `goalloop cycle`
      Input: the source and its tests
      Pass rule: every command meets its expectation, and each new test was seen to fail before the change
      Evidence path: evidence/ledger/
      Independence: the executor starts it and goalloop records it (E3)
    Design challenge:
      Owner: the goal's owner
      Runner: an engineer or agent who will not write the code, before coding starts
      Input: the module boundaries, the data flow and the item's criteria
      Pass rule: edge cases, recovery from failure and one simpler design each have a written answer
      Evidence path: evidence/design-challenge.md
      Independence: not the executor (E4)
    Break it:
      Owner: the maintainer of the code
      Runner: a reviewer with the running program
      Input: empty, huge, repeated and malformed input, and a dependency that is down
      Pass rule: each fault found has steps to repeat it, and a test or a backlog row
      Evidence path: evidence/break-it.md
      Independence: not the executor (E4)
  routes:
    Changing behaviour: Write the failing test, then the code, with the project's own test runner
    A user interface: Drive it in a browser and keep screenshots in evidence/
    Results from CI: Record the JUnit file with `goalloop attach ITEM FILE`
    A choice of storage, identity or hosting: Write a decision record with the alternatives, then ask
  red: Migrating real data, deploying, or installing a dependency that runs its own install script.
  topics: {}  # those of `software` in kinds.yml

research:
  opens: research investigate survey explore analyse analyze measure why what how whether
  words: >-
    research investigate investigation survey literature paper market competitor hypothesis finding experiment
    analysis evidence source
  done: Each finding cites a source that was opened, and says how sure it is.
  example: |
    - [ ] The memo draws on eight sources measured by a count verified by `grep -c "https://" sources.md` prints at least 8
      - inputs: sources.md
      - timeout: 30
    - [ ] No finding lacks a source measured by a search verified by `grep -n "citation needed" memo.md` prints nothing
    - [ ] [MANUAL] Five claims picked at random say what their sources say
      - grade: E4
  oracles:
    Sources:
      Owner: the person who asked the question
      Runner: a reader who opens the cited sources
      Input: the memo and its table of sources
      Pass rule: five claims picked at random are each supported by the passage cited
      Evidence path: evidence/source-check.md
      Independence: not the executor (E4)
    Uncertainty:
      Owner: the memo's author
      Runner: goalloop, through `goalloop cycle`
      Input: the memo's findings
      Pass rule: each finding has a confidence, a date and a note of what would overturn it
      Evidence path: evidence/ledger/
      Independence: the executor starts it and goalloop records it (E3)
    The opposing case:
      Owner: the person who asked the question
      Runner: a reviewer told to argue the opposite
      Input: the conclusion, and a search of their own
      Pass rule: the memo answers the strongest contrary evidence, or changes its conclusion
      Evidence path: evidence/opposing-case.md
      Independence: not the executor (E4)
  routes:
    Finding sources: Search for primary sources, and note each address with the day it was read
    Working with numbers: Use a notebook or script that runs again from the raw data
    Sources that disagree: Keep both in the source table, and lower the confidence
  red: Contacting people, paying for data, or quoting private material.
  topics:
    sources: [P0, 1, "Which sources count, and how recent must they be?"]
    method: [P0, 1, "What result would show the working answer to be wrong?"]
    confidence: [P1, 1, "How sure must a finding be before someone acts on it?"]

learning:
  opens: learn study master practise practice understand revise
  words: learn learning study course exam interview tutorial certification practice skill lesson curriculum
  done: The learner has explained each subject without notes, and solved a problem they had not seen.
  example: |
    - [ ] The exercises are solved measured by test results verified by `pytest -q exercises`
      - inputs: exercises/**
      - timeout: 120
    - [ ] Each subject has a card measured by a count verified by `grep -c "^## " cards.md` prints at least 6
    - [ ] [MANUAL] The learner explains the subject in five minutes without notes
      - grade: E4
  oracles:
    Teach-back:
      Owner: the learner
      Runner: a listener who knows the subject
      Input: the learner's own explanation and one diagram, made without notes
      Pass rule: nothing central is wrong or missing
      Evidence path: evidence/teach-back.md
      Independence: neither the learner nor the executor (E4)
    Practice task:
      Owner: the learner
      Runner: goalloop, through `goalloop cycle`
      Input: the learner's solution to an exercise they had not seen
      Pass rule: checks that were written before the attempt pass
      Evidence path: evidence/ledger/
      Independence: the executor starts it and goalloop records it (E3)
    Mock interview:
      Owner: a mentor
      Runner: an interviewer who looks for the gaps
      Input: five questions that the learner has not seen, each with a follow-up
      Pass rule: four answers hold up, and each miss becomes a backlog row
      Evidence path: evidence/mock-interview.md
      Independence: neither the learner nor the executor (E4)
  routes:
    A new subject: Read the primary text, then write a card from memory
    Studying a repository: Run it, trace one request through it, and draw what happened
    An exercise: The learner solves it; the agent sets it and marks it
  red: Booking or paying for a course or an exam, or submitting work in the learner's name.
  topics:
    starting level: [P0, 0, "What can the learner already do unaided?"]
    target skill: [P0, 0, "Which task will show that the skill is there?"]
    assessment: [P1, 1, "Who sets questions that the learner has not seen?"]

writing:
  opens: draft edit proofread document translate
  words: >-
    write writing article essay blog post book chapter draft proposal documentation docs guide newsletter speech
    manuscript novel handbook
  done: A reader from the audience can state the main point, and no claim is left unsupported.
  example: |
    - [ ] The draft is long enough measured by a word count verified by `wc -w < draft.md` prints at least 1200
      - inputs: draft.md
      - timeout: 30
    - [ ] No gap is left measured by a search verified by `grep -n "TODO" draft.md` prints nothing
    - [ ] [MANUAL] A reader from the audience states the main point after one reading
      - grade: E4
  oracles:
    Audience and thesis:
      Owner: the author
      Runner: an editor, before drafting starts
      Input: the outline, the intended reader and the thesis in one sentence
      Pass rule: every section serves that thesis for that reader
      Evidence path: evidence/outline-review.md
      Independence: not the executor (E4)
    Unsupported claims:
      Owner: the author
      Runner: goalloop, through `goalloop cycle`
      Input: the draft and its references
      Pass rule: every citation has a reference, and no figure or quotation is still marked as unchecked
      Evidence path: evidence/ledger/
      Independence: the executor starts it and goalloop records it (E3)
    Cold reader:
      Owner: the editor
      Runner: someone from the audience who has seen no earlier draft
      Input: the draft alone
      Pass rule: they restate the thesis, and each passage that they doubted is revised or defended
      Evidence path: evidence/cold-read.md
      Independence: not the executor (E4)
  routes:
    A new piece: Agree the outline before writing prose
    Revising: Make one pass each for structure, facts and wording, and note what changed
    The final format: Export it with a command, and read the exported file
  red: Publishing or sending the text, or quoting someone who has not agreed.
  topics:
    thesis: [P0, 0, "What should the reader believe or do afterwards?"]
    voice: [P1, 1, "Which style, length and format are expected?"]
    rights: [P1, 1, "Which quotations and images need permission?"]

ops:
  opens: rotate clean audit patch operate provision decommission restore archive onboard
  words: >-
    runbook backup cleanup incident on-call maintenance rotate rotation server cluster admin audit nightly weekly
    monthly operation certificate credential
  done: Someone else can repeat the procedure from the runbook, and undo it.
  example: |
    - [ ] The dry run is clean measured by its exit status verified by `sh scripts/rotate.sh --dry-run`
      - inputs: scripts/**
      - timeout: 120
    - [ ] Every step has an owner measured by a search verified by `grep -n "unassigned" runbook.md` prints nothing
    - [ ] [MANUAL] The system's owner accepts the risk of the live run
      - grade: E5
  oracles:
    Dry run:
      Owner: the operator
      Runner: goalloop, through `goalloop cycle`
      Input: the procedure, and a copy of the system that can be thrown away
      Pass rule: it makes only the changes listed, and a second run makes none
      Evidence path: evidence/ledger/
      Independence: the executor starts it and goalloop records it (E3)
    Risk approval:
      Owner: the system's owner
      Runner: the system's owner, before the live run
      Input: what it touches, the worst outcome and the way back
      Pass rule: a dated approval names this exact change
      Evidence path: evidence/risk-approval.md
      Independence: a person's acceptance (E5)
    Owner and status audit:
      Owner: the team's lead
      Runner: a colleague who looks for skipped steps
      Input: the checklist, beside the system's own log
      Pass rule: each step has an owner, and the log bears out its status
      Evidence path: evidence/audit.md
      Independence: not the executor (E4)
  routes:
    A repeated task: Make it a script with a dry-run flag
    A change to a live system: Rehearse on a copy, prove the way back, then ask
    A run made elsewhere: Record its log with `goalloop attach ITEM FILE`
  red: Any write to a live system. Criteria run again and again, so give them only dry runs and reads.
  topics:
    systems: [P0, 0, "Which systems are touched, and who owns each?"]
    rollback: [P0, 1, "How is each step undone, and how long does that take?"]
    schedule: [P1, 1, "When may it run, and who is told?"]

portfolio:
  opens: showcase present
  words: portfolio showcase demo resume cv recruiter hiring case.study case.studie
  done: A stranger can run the demo, and trace each claim to work that they can see.
  example: |
    - [ ] The demo runs measured by its exit status verified by `make demo`
      - inputs: Makefile, demo/**
      - timeout: 300
    - [ ] The story gives its results measured by a search verified by `grep -n "^## Results" case-study.md` returns a match
    - [ ] [MANUAL] Nothing private or borrowed is shown as the author's own
      - grade: E5
  oracles:
    The demo runs:
      Owner: the author
      Runner: goalloop, through `goalloop cycle`
      Input: the commands in the demo's README
      Pass rule: they work as written, with no private account or file
      Evidence path: evidence/ledger/
      Independence: the executor starts it and goalloop records it (E3)
    Sceptical visitor:
      Owner: the author
      Runner: someone like the intended viewer, given five minutes
      Input: only what will be public
      Pass rule: they can say what the author did, and find proof of each claim that they doubt
      Evidence path: evidence/visitor-notes.md
      Independence: not the executor (E4)
    Fit to publish:
      Owner: the author
      Runner: the author in person
      Input: every file, screenshot and commit that will be public
      Pass rule: no secret or client data appears, and others' work is credited
      Evidence path: evidence/publication-check.md
      Independence: a person's acceptance (E5)
  routes:
    A case study: Tell the problem, the choices and the measured result, with links to the work
    An architecture picture: Keep its source beside the exported image
    A demo: Make one command start it, on invented data
  red: Making anything public, or naming a client or an employer.
  topics:
    claims: [P0, 0, "Which three abilities should a viewer come away sure of?"]
    disclosure: [P0, 1, "What may be shown, and who must agree?"]
    hosting: [P1, 1, "Where will it live, and who keeps it running?"]

decision:
  opens: choose decide select pick compare evaluate which should
  words: choose decide decision vendor option versus vs trade-off tradeoff alternative adr shortlist
  done: The owner has accepted one option, knowing what it costs to reverse.
  example: |
    - [ ] Three options are weighed measured by a count verified by `grep -c "^## Option" decision.md` prints at least 3
      - inputs: decision.md
      - timeout: 30
    - [ ] The ranking follows from the scores measured by a recount verified by `python scripts/recount.py matrix.csv`
    - [ ] [MANUAL] The owner accepts the choice and the cost of leaving it
      - grade: E5
  oracles:
    Option matrix:
      Owner: the author of the comparison
      Runner: goalloop, through `goalloop cycle`
      Input: the options, the weights and the scores
      Pass rule: every option is scored on every factor, and the totals give the stated ranking
      Evidence path: evidence/ledger/
      Independence: the executor starts it and goalloop records it (E3)
    Cost of reversal:
      Owner: the decision's owner
      Runner: a reviewer who argues for the runner-up
      Input: the favourite, its risks and the plan for leaving it
      Pass rule: leaving is priced in time and money, and the choice survives the reviewer's best objection
      Evidence path: evidence/reversal.md
      Independence: not the executor (E4)
    Owner approval:
      Owner: the decision's owner
      Runner: the decision's owner in person
      Input: the decision record
      Pass rule: a dated acceptance names the option, and what would reopen the question
      Evidence path: evidence/approval.md
      Independence: a person's acceptance (E5)
  routes:
    Framing the choice: Fix the factors and their weights before scoring, and include doing nothing
    A vendor's claim: Try it in a small, time-limited trial
    Recording the outcome: Write a decision record in .memory-bank/adrs/
  red: Committing to an option, signing a contract, or telling a vendor the outcome.
  topics:
    options: [P0, 0, "Which options are in, and what rules one out?"]
    weights: [P0, 1, "Which factors matter, and by how much?"]
    reversal: [P1, 1, "What would it cost to change course in a year?"]
