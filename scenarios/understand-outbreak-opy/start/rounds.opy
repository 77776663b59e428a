rule "Show the clock":
    hudText(getAllPlayers(), "{} s".format(timer), "Round {} of {}".format(roundNumber, rounds), null, HudPosition.TOP, 0, Color.WHITE, Color.WHITE, Color.WHITE, HudReeval.VISIBILITY_AND_STRING, SpecVisibility.DEFAULT)

rule "Tick":
    @Condition timer > 0
    wait(1, Wait.ABORT_WHEN_FALSE)
    timer -= 1
    if ruleCondition:
        loop()

rule "Start a round":
    @Condition phase == Phase.LOBBY
    @Condition getNumberOfPlayers(Team.ALL) >= 3
    roundNumber += 1
    timer = HIDE_SECONDS
    phase = Phase.HIDING
    bigMessage(getAllPlayers(), "Hide!")

rule "Pick the carrier":
    @Condition phase == Phase.HIDING
    @Condition timer == 0
    async(Siren, AsyncBehavior.NOOP)
    Countdown()
    carrier = random.choice(getPlayers(SURVIVORS))
    carrier.moveToTeam(INFECTED, -1)
    timer = huntSeconds
    phase = Phase.HUNT

rule "Go to overtime":
    @Condition phase == Phase.HUNT
    @Condition timer == 0
    @Condition overtime
    timer = 30
    phase = Phase.OVERTIME
    ResetStats()

rule "Survivors win":
    @Condition phase == Phase.HUNT
    @Condition timer == 0
    @Condition not overtime
    addToTeamScore(SURVIVORS, 1)
    EndRound()

rule "Infected win":
    @Condition phase == Phase.HUNT
    @Condition getNumberOfPlayers(SURVIVORS) == 0
    addToTeamScore(INFECTED, 1)
    EndRound()

rule "End the match":
    @Condition phase == Phase.OVER
    @Condition roundNumber >= rounds
    if teamScore(SURVIVORS) > teamScore(INFECTED):
        declareTeamVictory(SURVIVORS)
    else:
        declareTeamVictory(INFECTED)

def EndRound():
    phase = Phase.OVER
    timer = 0
    wait(5)
    if roundNumber >= rounds:
        return
    getPlayers(INFECTED).moveToTeam(SURVIVORS, -1)
    phase = Phase.LOBBY

def Siren():
    playEffect(getAllPlayers(), DynamicEffect.DEBUFF_IMPACT_SOUND, Color.WHITE, vect(0, 0, 0), 200)
    wait(4)
    playEffect(getAllPlayers(), DynamicEffect.DEBUFF_IMPACT_SOUND, Color.WHITE, vect(0, 0, 0), 200)

def Countdown():
    bigMessage(getAllPlayers(), "Somebody feels unwell")
    wait(3)
